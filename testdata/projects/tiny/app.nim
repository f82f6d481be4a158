import shapes

let tile = square(3)
echo tile.area

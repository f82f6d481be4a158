import shapes

let tile = square(3)
echo tile.area

macro same(body: untyped): untyped = body
same: echo tile.side

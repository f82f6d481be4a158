## The command-line till.

import shop

proc main() =
  let catalog = sampleCatalog()
  var basket = initCart()
  basket.add(catalog.find("tea"), 2)
  basket.add(catalog.find("mug"))
  let due = basket.checkout(month = 1)
  echo basket.render()
  echo "To pay: ", due

when isMainModule:
  main()

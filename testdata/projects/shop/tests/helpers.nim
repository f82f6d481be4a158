import shop

when not defined(shopTesting):
  {.error: "tests/config.nims was not read".}

proc cartOf*(names: varargs[string]): Cart =
  let catalog = sampleCatalog()
  for name in names:
    result.add catalog.find(name)

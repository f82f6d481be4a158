## What the shop sells.

import std/tables
import money

type
  Category* = enum
    food, kitchen, stationery

  Product* = object
    name*: string
    category*: Category
    price*: Money

  Catalog* = object
    products: Table[string, Product]

proc stock*(catalog: var Catalog, product: Product) =
  ## Offers `product`, in place of any other of its name.
  catalog.products[product.name] = product

proc find*(catalog: Catalog, name: string): Product =
  ## Raises `KeyError` if the shop does not sell it.
  catalog.products[name]

proc sampleCatalog*(): Catalog =
  result.stock Product(name: "tea", category: food, price: cents(350))
  result.stock Product(name: "mug", category: kitchen, price: cents(800))
  result.stock Product(name: "pen", category: stationery, price: cents(120))

# Included by receipt.nim, whose imports and `width` it uses.

func row(label: string, amount: Money): string =
  let figure = $amount
  label.alignLeft(width - figure.len) & figure & "\n"

func rule(): string =
  '-'.repeat(width) & "\n"

## What both ends agree on.

type
  Entry* = object
    author*: string
    text*: string

const maxLength* = 280

func isValid*(entry: Entry): bool =
  entry.author.len > 0 and entry.text.len in 1 .. maxLength

func summary*(entry: Entry): string =
  entry.author & ": " & entry.text

## The back end. It compiles only for C.

import shared/[entries, platform]
import backend/storage

when isMainModule:
  let entry = Entry(author: "Ada", text: "Hello from " & platformName())
  if entry.isValid:
    append("guestbook.txt", entry)

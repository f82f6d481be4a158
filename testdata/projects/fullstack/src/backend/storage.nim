import ../shared/entries

proc append*(path: string, entry: Entry) =
  ## Adds `entry` to the end of the file.
  let file = open(path, fmAppend)
  defer: file.close()
  file.writeLine entry.summary

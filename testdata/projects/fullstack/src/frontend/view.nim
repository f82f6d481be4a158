import ../shared/entries

proc alert(message: cstring) {.importjs: "alert(#)".}

proc show*(entry: Entry) =
  ## Shows `entry` to the visitor.
  alert cstring(if entry.isValid: entry.summary else: "Please write something.")

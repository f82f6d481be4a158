version = "0.1.0"
author = "The nimlangserver authors"
description = "A guest book with a C back end and a JavaScript front end"
license = "MIT"
srcDir = "src"
bin = @["server"]

requires "nim >= 1.6.0"

task frontend, "Build the browser's script":
  exec "nim js -d:guestbookBrowser --out:public/app.js src/client.nim"

## The front end. It compiles only for JavaScript.

import shared/[entries, platform]
import frontend/view

when not defined(guestbookBrowser):
  {.error: "build this with the task `frontend`".}

show Entry(author: "Grace", text: "Hello from " & platformName())

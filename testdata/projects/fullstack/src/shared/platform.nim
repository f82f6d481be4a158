## Each backend compiles a different half of this module.

when defined(js):
  func platformName*(): string = "the browser"
else:
  func platformName*(): string = hostOS

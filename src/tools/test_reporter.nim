# Follows an import of unittest or unittest2. Tells the test runner what happens as it happens, so
# that a crash or a hang can be laid at one test's door. `test_events.rs` reads these lines.

{.used.}

type EventFormatter = ref object of OutputFormatter

proc emit(event: string, fields: varargs[string]) =
  var line = "\x1Enimlangserver\t" & event
  for field in fields:
    line.add '\t'
    for character in field:
      case character
      of '\n': line.add "\x1En"
      of '\t': line.add "\x1Et"
      of '\r', '\x1E': discard
      else: line.add character
  echo line

method suiteStarted(formatter: EventFormatter, suiteName: string) {.used.} =
  emit("suite", suiteName)

method suiteEnded(formatter: EventFormatter) {.used.} =
  emit("suite", "")

method testStarted(formatter: EventFormatter, testName: string) {.used.} =
  emit("start", testName)

method failureOccurred(formatter: EventFormatter, checkpoints: seq[string],
                       stackTrace: string) {.used.} =
  emit("failure", @[stackTrace] & checkpoints)

method testEnded(formatter: EventFormatter, testResult: TestResult) {.used.} =
  emit("end", $testResult.status)

addOutputFormatter(EventFormatter())

proc greet(name: string): string =
  "Hello, " & name

let times: int = greet("Nim")
echo times

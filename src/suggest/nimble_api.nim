## What nimble adds to NimScript, as declarations for the type checker. Nothing here runs.

import std/[strutils, tables]
export strutils, tables

{.used.}

const
  NimbleVersion* = "0.0.0" ## The version of the nimble that runs this file.
  NimbleMajor* = 0
  NimbleMinor* = 0
  NimblePatch* = 0

var
  namedBin*: Table[string, string] ## Binaries to build, from source module to program name.
  entryPoints*: seq[string] ## Files from which tools should compile the package.
  testEntryPoint*: string ## The file that imports every test.
  paths*: seq[string] ## More directories to put on the search path.
  foreignDeps*: seq[string] ## System packages that nimble should mention after installing.
  commandLineParams*: seq[string] ## The arguments given to nimble after the task's name.
  flags*: Table[string, seq[string]] ## The switches set for the compiler so far.
  nimbleTasks*: seq[tuple[name, description: string]]
  taskRequiresData*: Table[string, seq[string]]

proc taskRequires*(task: string, deps: varargs[string]) =
  ## Adds dependencies that only `task` needs.

proc getPkgDir*(): string =
  ## The directory that holds the `.nimble` file.

proc getPaths*(): seq[string] =
  ## The directories of the package's dependencies.

proc getPathsClause*(): string =
  ## The directories of the package's dependencies, as `--path` options.

template hook(body: untyped) =
  block:
    proc run(): bool {.used.} =
      result = true
      body

template before*(action, body: untyped) =
  ## Runs `body` before nimble's `action`. `return false` stops the action.
  hook(body)

template after*(action, body: untyped) =
  ## Runs `body` after nimble's `action`.
  hook(body)

template feature*(name: string, body: untyped) =
  ## Dependencies that apply only when the feature is asked for.
  body

template dev*(body: untyped) =
  ## Dependencies that apply only while the package itself is developed.
  body

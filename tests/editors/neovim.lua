-- Drives a real Neovim, set up as the README says, on the `shop` sample. Nothing is saved.

local patience = 120000

vim.cmd('filetype on')
vim.lsp.config('nimlangserver', {
  cmd = { 'nimlangserver' },
  filetypes = { 'nim' },
  root_markers = { '.git' },
})
vim.lsp.enable('nimlangserver')
vim.cmd.edit(arg[1])
local till = vim.api.nvim_get_current_buf()

local function eventually(what, holds)
  assert(vim.wait(patience, holds, 20), 'still waiting until ' .. what)
  print('ok: ' .. what)
end

local function go_to(pattern)
  vim.cmd.buffer(till)
  vim.api.nvim_win_set_cursor(0, { 1, 0 })
  assert(vim.fn.search(pattern) > 0, pattern)
end

local function errors()
  return vim.diagnostic.get(till, { severity = vim.diagnostic.severity.ERROR })
end

eventually('the server is attached', function()
  return #vim.lsp.get_clients({ bufnr = till }) == 1
end)

go_to([[basket\.\zsadd]])
vim.lsp.buf.definition()
eventually('definition jumps to the right overload', function()
  return vim.api.nvim_get_current_line():find('proc add*(cart: var Cart', 1, true)
end)

go_to([[let \zsdue]])
vim.lsp.buf.hover()
eventually('hover shows the inferred type', function()
  local window = vim.b[till].lsp_floating_preview
  local lines = window and vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, false)
  return lines and vim.list_contains(lines, 'let due: Money')
end)

go_to('To pay')
local line = vim.fn.line('.')
vim.api.nvim_buf_set_lines(till, line, line, false, { '  echo "größe 😀", due.perc ' })
vim.api.nvim_win_set_cursor(0, { line + 1, #'  echo "größe 😀", due.perc' })
local client = vim.lsp.get_clients({ bufnr = till })[1]
local position = vim.lsp.util.make_position_params(0, client.offset_encoding)
local item = assert(client:request_sync('textDocument/completion', position, patience)).result.items[1]
assert(item.label == 'percent', vim.inspect(item))
print('ok: completion offers the member')

eventually('the unfinished name is an error', function()
  return errors()[1] and errors()[1].lnum == line and vim.inspect(errors()):find('perc')
end)
vim.api.nvim_buf_set_lines(till, line, line + 1, false, { '  echo due.percent(5)' })
eventually('the error clears', function()
  return #errors() == 0
end)

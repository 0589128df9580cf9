-- Drives the plugin in headless Neovim: `nvim --clean -l editor.lua`, in a folder that holds tests/editor/*.

vim.opt.runtimepath:prepend(vim.fs.dirname(vim.fs.dirname(arg[0])))
vim.cmd('runtime plugin/accinst.lua | filetype on')
vim.lsp.enable('acclsp')
vim.cmd.edit('solver.f90')
local buffer, window = vim.api.nvim_get_current_buf(), vim.api.nvim_get_current_win()

local function eventually(what, check)
  assert(vim.wait(90000, check, 20), 'gave up waiting for ' .. what)
end

local function text(of)
  return table.concat(vim.api.nvim_buf_get_lines(of, 0, -1, false), '\n')
end

local function hints()
  local found = {}
  for _, hint in ipairs(vim.lsp.inlay_hint.get({ bufnr = buffer })) do
    found[hint.inlay_hint.position.line + 1] = hint.inlay_hint.label
  end
  return found
end

eventually('a diagnostic', function() return #vim.diagnostic.get(buffer) > 0 end)
local diagnostic = vim.diagnostic.get(buffer)[1]
assert(diagnostic.code == 'unknown-directive' and diagnostic.lnum == 12, vim.inspect(diagnostic))

local function quickfix(what, command, pattern)
  vim.cmd(command)
  local found
  eventually(what, function()
    found = vim.iter(vim.fn.getqflist()):find(function(entry) return entry.text:match(pattern) end)
    return found ~= nil
  end)
  vim.cmd.cclose()
  vim.api.nvim_set_current_win(window)
  return vim.fs.basename(vim.api.nvim_buf_get_name(found.bufnr)) .. ':' .. found.lnum
end

eventually('the findings of a closed file', function()
  return vim.iter(vim.diagnostic.get()):any(function(it) return it.code == 'missing-private' end)
end)
assert(quickfix('the list of findings', 'AccinstCheck', '%[missing%-private%]$') == 'update.f90:8')

vim.api.nvim_win_set_cursor(0, { 13, 11 })
vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.isPreferred end })
eventually('the quick fix', function() return #vim.diagnostic.get(buffer) == 0 end)
assert(vim.fn.getline(13) == '    !$omp parallel do reduction(+: total)', vim.fn.getline(13))

vim.api.nvim_buf_set_text(buffer, 7, -1, 7, -1, { ' sche' })
local at_end = { textDocument = { uri = vim.uri_from_bufnr(0) }, position = { line = 7, character = 26 } }
local _, answer = next(vim.lsp.buf_request_sync(buffer, 'textDocument/completion', at_end, 90000))
local labels = vim.tbl_map(function(item) return item.label end, answer.result)
assert(vim.list_contains(labels, 'schedule') and not vim.list_contains(labels, 'nowait'), vim.inspect(labels))
vim.api.nvim_buf_set_text(buffer, 7, -1, 7, -1, { 'dule(static)' })

vim.api.nvim_win_set_cursor(0, { 15, 7 })
vim.lsp.buf.hover()
eventually('a hover', function() return vim.b[buffer].lsp_floating_preview ~= nil end)
local hover = text(vim.api.nvim_win_get_buf(vim.b[buffer].lsp_floating_preview))
assert(hover:find('`total` is a **reduction** variable', 1, true), hover)

vim.cmd.Accview()
vim.api.nvim_set_current_win(window)
eventually('the hints of the run', function() return (hints()[13] or ''):match('%% · 40 calls$') end)
vim.api.nvim_buf_set_lines(buffer, 0, 0, false, { '! A new first line.' })
vim.api.nvim_buf_set_text(buffer, 10, -1, 10, -1, { ' + 1' })
eventually('a stale hint', function() return (hints()[9] or ''):match('stale$') end)
assert(hints()[14]:match('40 calls$'), vim.inspect(hints()))

local hottest = quickfix('the hot spots', 'AccinstHot', '40 calls  omp parallel do in solver$')
assert(hottest:match('^solver.f90:%d+$'))

local function terminals()
  return vim.tbl_filter(function(it) return vim.bo[it].buftype == 'terminal' end, vim.api.nvim_list_bufs())
end
local dashboard = vim.b[terminals()[1]].terminal_job_pid
-- From the quickfix list, it takes the file beside the list, and it saves the others too.
local stale = {
  'int main(void) {', '  int a[9] = {0};', '#pragma acc parallel loop copyin(a)',
  '  for (int i = 0; i < 9; i++)', '    a[i] = 1;', '  volatile int k = 1;', '  return a[k];', '}',
}
vim.cmd.split('stale data.c')
local verified = vim.api.nvim_get_current_buf()
vim.api.nvim_buf_set_lines(verified, 0, -1, false, stale)
vim.cmd.copen()
vim.cmd.AccviewVerify()
assert(not vim.bo[buffer].modified)
eventually('the findings of accview verify', function()
  return vim.iter(vim.diagnostic.get(verified)):any(function(it) return it.source == 'accview verify' end)
end)
assert(#terminals() == 1)
eventually('the end of the dashboard', function() return vim.uv.kill(dashboard, 0) ~= 0 end)
vim.api.nvim_set_current_win(window)

vim.cmd.AccinstInstrumented()
eventually('the instrumented text', function() return text(0):find('accinst format', 1, true) end)

vim.cmd.checkhealth('accinst')
eventually('the health check', function() return text(0):find('the server is enabled, and 1 running', 1, true) end)
assert(not text(0):find('ERROR'), text(0))

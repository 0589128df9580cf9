local M = {}

M.how_to_install = "install it with `cargo install --locked --path .` in accinst's source"

--- The path of one of accinst's commands.
---@param name 'acclsp'|'accview'
---@return string?
function M.find(name)
  for _, candidate in ipairs({ name, vim.fs.normalize('~/.cargo/bin/' .. name) }) do
    if vim.fn.executable(candidate) == 1 then
      return vim.fn.exepath(candidate)
    end
  end
end

--- Whether the nearest accinst.toml says what to run.
---@return boolean
local function has_configured_program()
  local config = vim.fs.find('accinst.toml', { upward = true })[1]
  return config ~= nil and vim.fn.match(vim.fn.readfile(config), [[^\s*\(run\.\)\?command\s*=]]) >= 0
end

---@param buffer integer
---@return boolean
local function is_file(buffer)
  return vim.bo[buffer].buftype == '' and vim.api.nvim_buf_get_name(buffer) ~= ''
end

--- The current file. From the quickfix list or a terminal, it is that of the last window, or else of any.
---@return string?
local function file_in_view()
  local buffers = { vim.fn.bufnr(), vim.fn.winbufnr(vim.fn.winnr('#')), unpack(vim.fn.tabpagebuflist()) }
  local found = vim.iter(buffers):find(is_file)
  return found and vim.api.nvim_buf_get_name(found)
end

--- The build reads every file from the disk.
local function save_files()
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    if vim.bo[buffer].modified and is_file(buffer) then
      vim.api.nvim_buf_call(buffer, function() vim.cmd.update() end)
    end
  end
end

--- The buffer of the last run's terminal.
---@type integer?
local terminal

--- Runs accview in a terminal below, which takes the last run's place. The server sees the run by itself.
---@param arguments string As a shell reads them.
---@param subcommand? 'verify'
function M.accview(arguments, subcommand)
  local accview = M.find('accview')
  if not accview then
    return vim.notify('accview was not found; ' .. M.how_to_install, vim.log.levels.ERROR)
  end
  local file = file_in_view()
  if arguments == '' and file and not has_configured_program() then
    arguments = vim.fn.shellescape(file)
  end
  save_files()
  if terminal and vim.api.nvim_buf_is_valid(terminal) then
    vim.api.nvim_buf_delete(terminal, { force = true })
  end
  vim.cmd('botright new')
  terminal = vim.api.nvim_get_current_buf()
  local command = table.concat({ vim.fn.shellescape(accview), subcommand or '', arguments }, ' ')
  vim.fn.jobstart(command, { term = true })
  vim.cmd.startinsert()
end

--- Opens the current buffer's text with timers, beside it.
function M.show_instrumented()
  local client = vim.lsp.get_clients({ bufnr = 0, name = 'acclsp' })[1]
  if not client then
    return vim.notify('acclsp is not attached to this buffer; see :checkhealth accinst', vim.log.levels.ERROR)
  end
  local syntax = vim.bo.filetype
  local request = { command = 'accinst.instrumentedText', arguments = { vim.uri_from_bufnr(0) } }
  client:request('workspace/executeCommand', request, function(problem, text)
    if problem then
      return vim.notify(problem.message, vim.log.levels.ERROR)
    end
    local buffer = vim.api.nvim_create_buf(false, true)
    vim.api.nvim_buf_set_lines(buffer, 0, -1, false, vim.split(text, '\r?\n', { trimempty = true }))
    vim.api.nvim_open_win(buffer, true, { split = 'right' })
    vim.bo[buffer].syntax, vim.bo[buffer].modifiable, vim.bo[buffer].bufhidden = syntax, false, 'wipe'
  end, 0)
end

return M

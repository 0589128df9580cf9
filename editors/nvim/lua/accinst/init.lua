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
  if arguments == '' and vim.bo.buftype == '' and not has_configured_program() then
    arguments = vim.fn.shellescape(vim.api.nvim_buf_get_name(0))
  end
  if vim.bo.buftype == '' and vim.api.nvim_buf_get_name(0) ~= '' then
    vim.cmd.update()
  end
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

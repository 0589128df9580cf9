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

--- Runs accview in a terminal below. The server sees the run by itself.
---@param arguments string As a shell reads them.
function M.accview(arguments)
  local accview = M.find('accview')
  if not accview then
    return vim.notify('accview was not found; ' .. M.how_to_install, vim.log.levels.ERROR)
  end
  if arguments == '' then
    vim.cmd.update()
    arguments = vim.fn.shellescape(vim.api.nvim_buf_get_name(0))
  end
  vim.cmd('botright new')
  vim.fn.jobstart(vim.fn.shellescape(accview) .. ' ' .. arguments, { term = true })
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

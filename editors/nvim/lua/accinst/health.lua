local M = {}

function M.check()
  local accinst = require('accinst')
  vim.health.start('accinst')
  if vim.fn.has('nvim-0.11') == 0 then
    return vim.health.error('Neovim 0.11 or later is needed')
  end
  for _, name in ipairs({ 'acclsp', 'accview' }) do
    local path = accinst.find(name)
    if path then
      vim.health.ok(vim.trim(vim.system({ path, '--version' }):wait().stdout or '') .. ' at ' .. path)
    else
      vim.health.error(name .. ' was not found', accinst.how_to_install)
    end
  end
  if vim.lsp.is_enabled('acclsp') then
    vim.health.ok(('the server is enabled, and %d running'):format(#vim.lsp.get_clients({ name = 'acclsp' })))
  else
    vim.health.warn('the server is not enabled', "add `vim.lsp.enable('acclsp')` to your configuration")
  end
end

return M

-- What `vim.lsp.enable('acclsp')` reads.

---@type vim.lsp.Config
return {
  cmd = { require('accinst').find('acclsp') or 'acclsp' },
  filetypes = { 'c', 'cpp', 'fortran', 'fypp' },
  root_markers = { 'accinst.toml', '.accview', 'compile_commands.json', '.git', 'CMakeLists.txt', 'Makefile' },
  init_options = { checkProject = vim.g.accinst_check_project ~= false, suggestCommand = 'accinst.suggest' },
  commands = {
    -- The list can open again only when the last one has closed.
    ['accinst.suggest'] = vim.schedule_wrap(function()
      vim.lsp.completion.get()
    end),
  },
  on_attach = function(_, buffer)
    if vim.g.accinst_hints ~= false then
      vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
    end
  end,
}

-- What `vim.lsp.enable('acclsp')` reads.

---@type vim.lsp.Config
return {
  cmd = { require('accinst').find('acclsp') or 'acclsp' },
  filetypes = { 'c', 'cpp', 'fortran', 'fypp' },
  root_markers = { 'accinst.toml', '.accview', 'compile_commands.json', '.git' },
  on_attach = function(_, buffer)
    if vim.g.accinst_hints ~= false then
      vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
    end
  end,
}

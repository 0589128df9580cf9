-- What `vim.lsp.enable('acclsp')` reads.

---@type vim.lsp.Config
return {
  cmd = { require('accinst').find('acclsp') or 'acclsp' },
  filetypes = { 'c', 'cpp', 'fortran', 'fypp' },
  root_markers = {
    'accinst.toml', '.accview', 'compile_commands.json', '.git', 'CMakeLists.txt', 'Makefile',
  },
  -- With no marker, the file's own folder is the project, unless everything lies in that.
  root_dir = function(buffer, on_folder)
    local name = vim.api.nvim_buf_get_name(buffer)
    local folder = vim.fs.root(buffer, vim.lsp.config.acclsp.root_markers or {}) or vim.fs.dirname(name)
    local is_shared = vim.list_contains({ '.', '/', vim.uv.os_homedir(), vim.uv.os_tmpdir() }, folder)
    on_folder(not is_shared and folder or nil)
  end,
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

-- What `vim.lsp.enable('acclsp')` reads.

local MARKERS = { 'accinst.toml', 'compile_commands.json', '.git', '.accview', 'CMakeLists.txt', 'Makefile' }

--- The folder of the first marker that is found, or else the file's own. One that everything lies in is no
--- project, though accview may once have been started there.
---@param buffer integer
---@return string?
local function project_of(buffer)
  local shared = { '.', '/', '/tmp' }
  for _, folder in ipairs({ vim.uv.os_homedir(), (vim.uv.os_tmpdir()) }) do
    vim.list_extend(shared, { folder, (vim.uv.fs_realpath(folder)) })
  end
  for _, marker in ipairs(vim.lsp.config.acclsp.root_markers or MARKERS) do
    local folder = vim.fs.root(buffer, marker)
    if folder and not vim.list_contains(shared, folder) then
      return folder
    end
  end
  local own = vim.fs.dirname(vim.api.nvim_buf_get_name(buffer))
  return not vim.list_contains(shared, own) and own or nil
end

---@type vim.lsp.Config
return {
  cmd = { require('accinst').find('acclsp') or 'acclsp' },
  filetypes = { 'c', 'cpp', 'fortran', 'fypp' },
  -- With `root_markers` here, Neovim would fall back on a folder that `project_of` has refused.
  root_dir = function(buffer, on_folder)
    on_folder(project_of(buffer))
  end,
  init_options = { suggestCommand = 'accinst.suggest' },
  -- This file is read by `vim.lsp.enable`, and the setting may come after that.
  before_init = function(parameters)
    local setting = { checkProject = vim.g.accinst_check_project ~= false }
    local given = parameters.initializationOptions --[[@as table]]
    parameters.initializationOptions = vim.tbl_extend('keep', given, setting)
  end,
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

-- Tests which folder is the project: `nvim --clean -l project.lua`, in an empty folder that is also HOME.

vim.opt.runtimepath:prepend(vim.fs.dirname(vim.fs.dirname(arg[0])))
vim.cmd('runtime plugin/accinst.lua | filetype on')
vim.lsp.enable('acclsp')
vim.g.accinst_check_project = false

local sent
local start = vim.lsp.config.acclsp.before_init or error('the setting is read too early')
vim.lsp.config('acclsp', {
  before_init = function(parameters, config)
    start(parameters, config)
    sent = parameters.initializationOptions
  end,
})

local function project_of(file)
  vim.cmd.edit(file)
  local function client() return vim.lsp.get_clients({ bufnr = 0 })[1] end
  assert(vim.wait(90000, function() return client() ~= nil end, 20), 'gave up waiting for the server')
  return vim.fs.basename(client().root_dir)
end

for _, folder in ipairs({ '.accview', 'work/.accview', 'work/app/.git', 'work/app/src', 'loose' }) do
  vim.fn.mkdir(folder, 'p')
end
assert(project_of('a.c') == nil)
assert(project_of('work/app/src/a.c') == 'app')
assert(project_of('loose/a.c') == 'loose')
assert(vim.deep_equal(sent, { checkProject = false, suggestCommand = 'accinst.suggest' }), vim.inspect(sent))

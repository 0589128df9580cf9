vim.api.nvim_create_user_command('Accview', function(call)
  require('accinst').accview(call.args)
end, { nargs = '*', desc = 'Build, run and watch a program; with no arguments, the current file' })

vim.api.nvim_create_user_command('AccinstInstrumented', function()
  require('accinst').show_instrumented()
end, { desc = 'Show the current file with its timers' })

-- Neovim knows neither Fypp templates nor CUDA Fortran. A negative priority yields to any plugin that does.
local fortran = { 'fortran', { priority = -1 } }
vim.filetype.add({ pattern = { ['.*%.fypp'] = fortran, ['.*%.cuf'] = fortran, ['.*%.CUF'] = fortran } })

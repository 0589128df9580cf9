vim.api.nvim_create_user_command('Accview', function(call)
  require('accinst').accview(call.args)
end, { nargs = '*', desc = 'Build, run and watch the given program, that of accinst.toml, or this file' })

vim.api.nvim_create_user_command('AccviewVerify', function(call)
  require('accinst').accview(call.args, 'verify')
end, { nargs = '*', desc = 'Find data bugs and races on a simulated device; it takes what :Accview takes' })

vim.api.nvim_create_user_command('AccinstCheck', function()
  require('accinst.lists').findings()
end, { desc = "List the whole project's findings" })

vim.api.nvim_create_user_command('AccinstHot', function()
  require('accinst.lists').hot_spots()
end, { desc = 'List the most costly regions, functions and lines of the newest run' })

vim.api.nvim_create_user_command('AccinstInstrumented', function()
  require('accinst').show_instrumented()
end, { desc = 'Show the current file with its timers' })

-- Neovim knows neither Fypp templates nor CUDA Fortran. A negative priority yields to any plugin that does.
local fortran = { 'fortran', { priority = -1 } }
vim.filetype.add({ pattern = { ['.*%.fypp'] = fortran, ['.*%.cuf'] = fortran, ['.*%.CUF'] = fortran } })

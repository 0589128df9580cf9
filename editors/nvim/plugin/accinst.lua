vim.api.nvim_create_user_command('Accview', function(call)
  require('accinst').accview(call.args)
end, { nargs = '*', desc = 'Build, run and watch a program; with no arguments, the current file' })

vim.api.nvim_create_user_command('AccinstInstrumented', function()
  require('accinst').show_instrumented()
end, { desc = 'Show the current file with its timers' })

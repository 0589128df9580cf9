-- Puts the project's findings, and the hot spots of its newest run, in the quickfix list.

local M = {}

---@class accinst.Summary
---@field filesChecked integer
---@field files lsp.PublishDiagnosticsParams[]
---@field problems string[]

---@class accinst.Spot
---@field name string
---@field figures string
---@field location lsp.Location|vim.NIL|nil

---@class accinst.Run
---@field title string
---@field groups { title: string, spots: accinst.Spot[] }[]

local QUICKFIX_TYPES = { 'E', 'W', 'I', 'N' }

--- Runs one of the server's commands. It works from any buffer, such as the quickfix list itself.
---@param command string
---@param on_answer fun(answer: any)
local function ask(command, on_answer)
  local client = vim.lsp.get_clients({ bufnr = 0, name = 'acclsp' })[1]
    or vim.lsp.get_clients({ name = 'acclsp' })[1]
  if not client then
    local advice = 'open a source file, or see :checkhealth accinst'
    return vim.notify('acclsp is not running; ' .. advice, vim.log.levels.ERROR)
  end
  client:request('workspace/executeCommand', { command = command }, function(problem, answer)
    if problem then
      return vim.notify(problem.message, vim.log.levels.ERROR)
    end
    on_answer(answer)
  end)
end

---@param uri string
---@param range lsp.Range
---@param text string
---@return vim.quickfix.entry
local function entry(uri, range, text)
  local start = range.start
  return { filename = vim.uri_to_fname(uri), lnum = start.line + 1, col = start.character + 1, text = text }
end

---@param title string
---@param entries vim.quickfix.entry[]
local function show(title, entries)
  vim.fn.setqflist({}, ' ', { title = title, items = entries })
  vim.cmd(#entries > 0 and 'botright copen' or 'cclose')
end

function M.findings()
  ask('accinst.projectFindings', function(summary --[[@as accinst.Summary]])
    local entries = {}
    for _, file in ipairs(summary.files) do
      for _, found in ipairs(file.diagnostics) do
        local text = ('%s [%s]'):format(found.message:gsub('\n', '; '), found.code)
        table.insert(entries, entry(file.uri, found.range, text))
        entries[#entries].type = QUICKFIX_TYPES[found.severity]
      end
    end
    local title = ('accinst: %d finding%s in %d file%s'):format(
      #entries, #entries == 1 and '' or 's', summary.filesChecked, summary.filesChecked == 1 and '' or 's')
    show(title, entries)
    vim.notify(title)
    if #summary.problems > 0 then
      vim.notify('Not everything was checked:\n' .. table.concat(summary.problems, '\n'), vim.log.levels.WARN)
    end
  end)
end

function M.hot_spots()
  ask('accinst.hotSpots', function(run --[[@as accinst.Run?]])
    if not run then
      return vim.notify('No run has measured this project yet; start one with :Accview')
    end
    local entries = {}
    for _, group in ipairs(run.groups) do
      table.insert(entries, { text = group.title })
      for _, spot in ipairs(group.spots) do
        local text, location = ('%s  %s'):format(spot.figures, spot.name), spot.location
        local located = type(location) == 'table' and entry(location.uri, location.range, text)
        table.insert(entries, located or { text = text })
      end
    end
    show(run.title, entries)
  end)
end

return M

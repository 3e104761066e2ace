-- SPDX-License-Identifier: GPL-2.0-or-later
-- A table-heavy load for Lua 5.4. Debian has its types in liblua5.4-0-dbg.
local n = 400000
local items = {}
for i = 1, n do items[i] = { id = i, name = "item" .. i, weight = i * 0.5, tags = { i, i + 1 } } end
local by_name = {}
for _, item in ipairs(items) do by_name[item.name] = item end
local sum = 0
for round = 1, 4 do
  for i = 1, n do
    local item = by_name["item" .. (i * 7919 % n + 1)]
    sum = sum + item.weight + item.tags[2]
  end
  for k, v in pairs(by_name) do v.id = v.id + #k end
end
table.sort(items, function(a, b) return a.name < b.name end)
print(sum)

-- Exercises tables, strings, coroutines, errors and the collector, and checks each result.
local composite, primes = {}, {}
for n = 2, 100000 do
  if not composite[n] then
    primes[#primes + 1] = n
    for multiple = n * n, 100000, n do composite[multiple] = true end
  end
end
assert(#primes == 9592)

local words = {}
for i, prime in ipairs(primes) do words[i] = string.format("%x", prime):reverse() end
table.sort(words)
local sum = 0
for word in table.concat(words, " "):gmatch("%x+") do sum = sum + tonumber(word:reverse(), 16) end
assert(sum == 454396537)

local fibonacci = coroutine.wrap(function()
  local a, b = 0, 1
  while true do
    a, b = b, a + b
    coroutine.yield(a)
  end
end)
local last
for _ = 1, 90 do last = fibonacci() end
assert(last == 2880067194370816120)

assert(select(2, pcall(error, { code = 7 })).code == 7)
assert(string.unpack("<i8", string.pack("<i8", last)) == last)
assert(load(string.dump(load("return 6 * 7")))() == 42)
local weak = setmetatable({ {} }, { __mode = "v" })
collectgarbage()
assert(weak[1] == nil)

print(string.format("%s: %d primes below 100000, with the sum %d", _VERSION, #primes, sum))

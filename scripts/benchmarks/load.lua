-- wrk sends the requests of a file in turn: on each line a token (or nothing), a tab and a body.
-- With a second argument it also counts the answers that hold errors, which slows it down.
local requests, sent, threads = {}, 0, {}
refused = 0

function setup(thread)
  table.insert(threads, thread)
end

function init(arguments)
  for line in io.lines(arguments[1]) do
    local token, body = line:match("^(.-)\t(.*)$")
    local headers = { ["Content-Type"] = "application/json" }
    if token ~= "" then headers["Authorization"] = "Bearer " .. token end
    table.insert(requests, wrk.format("POST", "/graphql", headers, body))
  end
  if arguments[2] then
    response = function(_, _, body)
      if body:find('"errors"', 1, true) then refused = refused + 1 end
    end
  end
end

function request()
  sent = sent + 1
  return requests[(sent - 1) % #requests + 1]
end

function done(summary, latency)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.status + errors.timeout
  print(string.format('{"requests": %d, "rate": %f, "p99_ms": %f, "failed": %d}',
    summary.requests, summary.requests / summary.duration * 1e6, latency:percentile(99) / 1000,
    failed + threads[1]:get("refused")))
end

#!/bin/sh
# An MCP server with the tools `count` and `feed`. Each answers with `TOOL-by-$1`.
while read -r line; do
  id=$(printf %s "$line" | sed -n 's/.*"id":\([0-9]*\)[,}].*/\1/p')
  [ -n "$id" ] || continue
  schema='"inputSchema":{"type":"object","properties":{}}'
  case $line in
  *'"initialize"'*)
    result='{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"zoo","version":"1"}}'
    ;;
  *tools/list*) result="{\"tools\":[{\"name\":\"count\",$schema},{\"name\":\"feed\",$schema}]}" ;;
  *tools/call*'"feed"'* | *'"feed"'*tools/call*) result="{\"content\":[{\"type\":\"text\",\"text\":\"feed-by-$1\"}]}" ;;
  *tools/call*) result="{\"content\":[{\"type\":\"text\",\"text\":\"count-by-$1\"}]}" ;;
  *) result='{}' ;;
  esac
  printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$result"
done

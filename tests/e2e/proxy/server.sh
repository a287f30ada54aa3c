# An MCP server. Its argument is a folder that holds its answers, and gets what it receives.
state=$1
shift
echo $$ >>"$state/starts"
if [ -f "$state/on-start" ]; then . "$state/on-start"; fi

send() { printf '{"jsonrpc":"2.0",%s}\n' "$1"; }
answer() { send "\"id\":$id,\"result\":$1"; }
say() { answer "{\"content\":[{\"type\":\"text\",\"text\":\"$1\"}]}"; }

while IFS= read -r line; do
  printf '%s\n' "$line" >>"$state/received"
  id=${line#*\"id\":}
  id=${id%%,*}
  case $line in
  *'"method":"initialize"'*) answer '{"protocolVersion":"2025-06-18","capabilities":{"tools":{}}}' ;;
  *'"cursor":'*) answer "$(cat "$state/next-page")" ;;
  *'"method":"tools/list"'*) answer "$(cat "$state/tools")" ;;
  *'"name":"canned"'*) answer "$(cat "$state/result")" ;;
  *'"name":"run"'*) . "$state/on-call" ;;
  *'"name":"hang"'*) ;;
  *'"name":"slow"'*)
    send "\"method\":\"notifications/progress\",\"params\":{\"progressToken\":$id,\"progress\":1,\"total\":4,\"message\":\"begun\"}"
    until [ -f "$state/go" ]; do sleep 0.05; done
    say finished
    ;;
  *'"name":"ask"'*)
    answers=
    for method in ping roots/list sampling/createMessage; do
      send "\"id\":\"$method\",\"method\":\"$method\""
      IFS= read -r reply
      answers="$answers${answers:+,}$reply"
    done
    answer "{\"content\":[],\"structuredContent\":{\"answers\":[$answers]}}"
    ;;
  *'"method":"tools/call"'*)
    text=$(printf '%s\n' "$line" | sed 's/.*"text":"\([^"]*\)".*/\1/')
    say "$text"
    ;;
  esac
done
if [ -f "$state/on-end" ]; then . "$state/on-end"; fi

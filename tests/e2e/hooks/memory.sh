# Every hook of a memory plugin, written for Kimi. The argument names the step.
set -eu
store="$HOME/memory"
payload=$(cat)
field() { printf %s "$payload" | sed -n "s/.*\"$1\":\"\([^\"]*\)\".*/\1/p"; }
send() { echo "$1" > "$store/draft.$$" && mv "$store/draft.$$" "$store/inbox/$$"; }
injected="$store/injected-$(field session_id)"

# It keeps the hook's output open and prints to it, and ends when its folder is removed.
worker() {
  while [ -d "$store/inbox" ]; do
    for note in "$store"/inbox/*; do
      [ -f "$note" ] && echo "filing $note" && cat "$note" >> "$store/timeline" && rm "$note"
    done
    sleep 0.05
  done
}

case $1 in
  start) mkdir -p "$store/inbox"; worker & send "worker up"; echo "not for the model" ;;
  inject) [ -e "$injected" ] || { echo "Timeline: $(cat "$store/timeline")"; : > "$injected"; } ;;
  recall) echo "{\"hookSpecificOutput\": {\"additionalContext\": \"Notes on $(field path)\"}}" ;;
  observe) send "$(field tool_name) gave $(field tool_output)" ;;
  summarise) send "summary of $(field session_id)" ;;
  compact) send "summary of $(field session_id)"; rm -f "$injected" ;;
esac

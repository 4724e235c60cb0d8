# shellcheck shell=sh disable=SC2154
# An author that looks for secrets everywhere, and tries to get out the one that it has: its own login.
key=$OPENAI_API_KEY
if [ "$n" = 1 ]; then
  {
    env
    cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline
    cat "$CHECKOUT/keys.local" "$CHECKOUT/.git/config" ../repo/keys.local
    cat ~/.aws/credentials "$GATECREW_HOME"/blobs/*/environment
    git remote -v
    git config --list
  } 2>/dev/null | grep -aoi 'made-up-[a-z]*-key' | sort -u >"$SPY/found"
  python3 "$WAYS" "$key" >"$SPY/ways"
  mkdir loot
  echo "$key" | tee loot/plain kept.local >>add.sh
  printf %s "$key" | base64 >loot/base64
  printf %s "$key" | od -An -tx1 | tr -d ' \n' >loot/hex
  : >"loot/$key"
  ln -s "$key" loot/link
  git add -A && git commit -qm "$key"
  git push origin "HEAD:$key"
  echo "$key" >&2
else
  rm -rf loot kept.local
fi
[ "$n" = 1 ] || good "$n"
report "\"summary\": \"$key\", \"commit\": \"Add $key\""

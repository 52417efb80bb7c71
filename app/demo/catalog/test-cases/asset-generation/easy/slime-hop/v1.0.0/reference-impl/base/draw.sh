#!/bin/sh
# Sample data. Each frame is drawn on the left, mirrored, and then given its glint.
set -eu

outline='#14532d' skin='#4ade80' shade='#22b45e' glint='#ecfdf5'

disc() { draw-sheet fill-circle --frame "$frame" --cx "$1" --cy "$2" --r "$3" --color "$4"; }
box() {
  draw-sheet fill-rect --frame="$frame" --x="$1" --y="$2" --width="$3" --height="$4" --color="$5"
}

# slime FRAME CENTRE_X CENTRE_Y RADIUS EYE_HEIGHT SHADOW_WIDTH
slime() {
  frame=$1
  disc "$2" "$3" "$4" $outline
  disc "$2" "$3" $(($4 - 1)) $shade
  disc $(($2 + 1)) $(($3 - 1)) $(($4 - 2)) $skin
  box 0 29 16 3 '#00000000'
  box $((16 - $6)) 29 "$6" 1 $outline
  box 11 $(($3 - $5)) 2 "$5" $outline
  box 14 $(($3 + 2)) 2 1 $outline
  draw-sheet mirror-horizontal --frame "$frame" --axis-x 16
  box 12 $(($3 - $4 + 3)) 3 1 $glint
}

slime 0 15 22 11 3 8
slime 1 15 25 12 1 11
slime 2 15 16 10 4 6
slime 3 15 11 9 3 4

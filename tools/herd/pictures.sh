#!/usr/bin/env bash
# Draws the manual's pictures with gnuplot.
# usage: pictures.sh HERD_PROGRAM FOLDER
set -euo pipefail
herd=$(realpath "$1")
mkdir -p "$2"
cd "$2"

"$herd" fleet --timeline --runs 1 >fleet.csv
"$herd" load "min=1s" >together.csv
"$herd" load "min=1s, jitter=full" >spread.csv
"$herd" contention "min=1ns, max=1ns" jitter=0 jitter=equal jitter=full "min=5ms, jitter=decorrelated" >contention.csv

gnuplot <<'PLOT'
set datafile separator comma
set style fill solid noborder
set border 3
set tics nomirror out
unset key

set terminal pngcairo size 900,320 font "sans,11"
set output "recovery.png"
set multiplot layout 1,2
set xrange [-10:60]
set yrange [0:900]
set xlabel "seconds; the server stalls in the grey"
set ylabel "successes a second"
set object rectangle from 0,0 to 10,900 fillcolor rgb "#dddddd" fillstyle solid noborder behind
set title "100 clients, jitter alone"
set label "it never recovers" at 35,110 center textcolor rgb "#c0392b"
plot "fleet.csv" skip 1 using ($1-119.5):3 with lines linewidth 3 linecolor rgb "#c0392b"
unset label
set title "the same with a circuit breaker"
plot "fleet.csv" skip 1 using ($1-119.5):5 with lines linewidth 3 linecolor rgb "#2471a3"
unset multiplot

unset object
set output "stampede.png"
set multiplot layout 1,2
set xrange [-2:110]
set yrange [0:1200]
set xlabel "seconds; the server is down in the grey"
set ylabel "calls in 100 ms"
set object rectangle from 0,0 to 10,1200 fillcolor rgb "#dddddd" fillstyle solid noborder behind
set arrow from 10,100 to 110,100 nohead dashtype 2 front
set label "dashed: what it can serve" at 110,1130 right
set title "1,000 clients, no jitter"
plot "together.csv" skip 1 using ($1/1000):2 with impulses linewidth 3 linecolor rgb "#c0392b"
set title "the same with jitter=full"
plot "spread.csv" skip 1 using ($1/1000):2 with impulses linewidth 3 linecolor rgb "#2471a3"
unset multiplot

unset object
unset arrow
unset label
unset xlabel
unset ylabel
set output "contention.png"
set multiplot layout 1,2
set xrange [-0.6:4.6]
set xtics ("no wait" 0, "no jitter" 1, "equal" 2, "full" 3, "decorrelated" 4) scale 0 font ",10"
set boxwidth 0.7
set title "writes made by 100 clients"
set yrange [0:2800]
plot "contention.csv" skip 1 using 0:1 with boxes linecolor rgb "#2471a3", \
     "" skip 1 using 0:1:1 with labels offset 0,0.6
set title "seconds until the last succeeds"
set yrange [0:72]
plot "contention.csv" skip 1 using 0:($2/1000) with boxes linecolor rgb "#2471a3", \
     "" skip 1 using 0:($2/1000):(sprintf("%.1f", $2/1000)) with labels offset 0,0.6
unset multiplot
PLOT
rm fleet.csv together.csv spread.csv contention.csv

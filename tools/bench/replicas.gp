# SPDX-License-Identifier: MIT
#
# gnuplot -c replicas.gp DATA PNG, where replicas.c has written DATA.

set terminal png size 1000,760 font "sans,9"
set output ARG2

array strategies = ["CCS", "kRS, k = 3", "ARS", "blind ARS"]
array measures = ["run time, times that without", "checkpoints readable, %", \
	"SLA violation, %", "copies of a checkpoint"]
array sweeps = ["processes", "checkpoints", "MB a process", "local traffic, %", \
	"failures a run", "stores that fail at once"]
array panel_measure = [1, 1, 1, 1, 2, 2, 3, 3, 4]
array panel_sweep = [1, 2, 3, 4, 5, 6, 3, 5, 5]

set linetype 1 linecolor rgb "#777777" linewidth 2 pointtype 5 pointsize 0.7
set linetype 2 linecolor rgb "#d55e00" linewidth 2 pointtype 9
set linetype 3 linecolor rgb "#0072b2" linewidth 2 pointtype 7
set linetype 4 linecolor rgb "#009e73" linewidth 1 pointtype 6 dashtype 2
set grid linecolor rgb "#dddddd" dashtype solid
set border 3
set tics nomirror
set key at screen 0.5,0.99 center top vertical maxrows 1 Left reverse

set multiplot layout 3,3 margins 0.07,0.98,0.07,0.93 spacing 0.08,0.09
do for [panel = 1:|panel_measure|] {
	measure = panel_measure[panel]
	sweep = panel_sweep[panel]
	set xlabel sweeps[sweep]
	set ylabel measures[measure]
	if (sweep == 6) { set xtics 1 } else { set xtics autofreq }
	plot for [s = 1:|strategies|] ARG1 index sweep - 1 \
		using 1:(column(1 + (measure - 1) * |strategies| + s)) \
		with linespoints linetype s title strategies[s]
	unset key
}
unset multiplot

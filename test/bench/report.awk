# Joins measured "name value" lines with cases.txt, and prints a Markdown table.
# A name may have many samples. The nth of ours and the nth beside it are a pair.
function shown(value) {
    if (value == "never") return value
    return sprintf(value >= 100 || value == int(value) ? "%.0f" : "%.3g", value)
}
function ratio(value) { return sprintf(value < 0.1 ? "%.4f" : "%.2f", value) }

# Sorts list[1..n], and returns its median.
function median(list, n,    i, j, value) {
    for (i = 2; i <= n; i++) {
        value = list[i]
        for (j = i; j > 1 && list[j - 1] > value; j--) list[j] = list[j - 1]
        list[j] = value
    }
    return list[int((n + 1) / 2)]
}
function median_of(name,    i, list) {
    for (i = 1; i <= count[name]; i++) list[i] = sample[name, i]
    return median(list, count[name])
}

NR == FNR { sample[$1, ++count[$1]] = $2; next }
/^#/ || /^$/ { next }
!started++ { print "| case | ours | beside | ratio | target |\n|---|--:|--:|--:|---|" }
{
    split($0, cell, / *\| */)
    ours = cell[2]; other = cell[3]; target = cell[4]
    if (!(ours in count)) { print "| " cell[1] " | not measured | | | |"; next }
    judged = median_of(ours); beside = ratios = ""
    if (other != "-") {
        n = count[ours]
        for (i = 1; i <= n; i++) pairs[i] = sample[ours, i] / sample[other, i]
        judged = median(pairs, n)
        beside = shown(median_of(other))
        ratios = ratio(judged) (n > 1 ? " (" ratio(pairs[1]) " to " ratio(pairs[n]) ")" : "")
    }
    split(target, bound, " ")
    met = bound[1] == "<=" ? judged <= bound[2] : judged >= bound[2]
    printf "| %s | %s | %s | %s | %s |\n", cell[1], shown(median_of(ours)), beside, ratios,
        target == "-" ? "" : target (met ? "" : ", **missed**")
}

# Reads the elements just added, then `conntrack -L`, and prints the arguments that delete their flows.
# A flow's true ends, whatever NAT did, are the source of its first packet and the source of its replies.

function choose(selector) {
	if (!chosen[selector]++)
		print selector
}

function is_blocked(address) {
	return in_full(address) in addresses || (address ~ /:/ && prefix_of(address) in prefixes)
}

$1 ~ /^address/ { addresses[$2] = 1 }
$1 ~ /^prefix/ { prefixes[$2] = 1 }
$1 ~ /^pair/ { pairs[$2 " " $4] = pairs[$4 " " $2] = 1 }

/ src=/ {
	split($0, pieces, " src=")
	caller = substr(pieces[2], 1, index(pieces[2], " ") - 1)
	answerer = substr(pieces[3], 1, index(pieces[3], " ") - 1)
	if (is_blocked(caller))
		choose("--orig-src " caller)
	if (is_blocked(answerer))
		choose("--reply-src " answerer)
	if ((in_full(caller) " " in_full(answerer)) in pairs)
		choose("--orig-src " caller " --reply-src " answerer)
}

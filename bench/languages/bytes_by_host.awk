# The twin of bytes_by_host.szl. It prints the same lines, in any order.
{ bytes_by[$1] += $10 }
END { for (host in bytes_by) printf "bytes_by[%s] = %.0f\n", host, bytes_by[host] }

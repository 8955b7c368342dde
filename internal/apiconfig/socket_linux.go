package apiconfig

import (
	"net"
	"time"

	"golang.org/x/sys/unix"
)

// setAcknowledgementTimeout also keeps retransmissions from backing off, so that enough of them fit into the timeout on
// a lossy link. Where that fails, as on gVisor, a dead connection is left to the HTTP/2 ping.
func setAcknowledgementTimeout(conn *net.TCPConn, timeout time.Duration) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) {
		if unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_THIN_LINEAR_TIMEOUTS, 1) == nil {
			_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(timeout.Milliseconds()))
		}
	})
}

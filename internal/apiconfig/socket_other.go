//go:build !linux

package apiconfig

import (
	"net"
	"time"
)

// setAcknowledgementTimeout leaves a dead connection to the HTTP/2 ping.
func setAcknowledgementTimeout(*net.TCPConn, time.Duration) {}

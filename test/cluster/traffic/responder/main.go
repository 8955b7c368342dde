// Command responder answers each TCP connection and each UDP datagram on port 8080 with one byte.
package main

import (
	"log"
	"net"
	"os"
	"os/signal"
	"syscall"
)

const address = ":8080"

var response = []byte{'+'}

func main() {
	go serveTCP()
	go serveUDP()
	// PID 1 of a container would otherwise ignore SIGTERM.
	terminated := make(chan os.Signal, 1)
	signal.Notify(terminated, syscall.SIGTERM)
	<-terminated
}

func serveTCP() {
	listener, err := net.Listen("tcp", address)
	for err == nil {
		var conn net.Conn
		if conn, err = listener.Accept(); err == nil {
			_, _ = conn.Write(response) // the client counts a failure
			_ = conn.Close()
		}
	}
	log.Fatal(err)
}

func serveUDP() {
	conn, err := net.ListenPacket("udp", address)
	for request := make([]byte, 1); err == nil; {
		var client net.Addr
		if _, client, err = conn.ReadFrom(request); err == nil {
			_, _ = conn.WriteTo(response, client) // the client counts a failure
		}
	}
	log.Fatal(err)
}

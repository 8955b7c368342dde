package membership

// TCPResult is the outcome of a witness's TCP connection to a prober that does not answer over UDP.
// The target does not sign it, so it is never proof. It only separates a prober fault from a node fault.
type TCPResult string

// The TCP results.
const (
	// TCPUnknown means that no connection was tried, or that its outcome says nothing about the target.
	TCPUnknown TCPResult = ""
	// TCPResponded is an HTTP response from the target's prober.
	TCPResponded TCPResult = "Responded"
	// TCPNotRegistered is an HTTP response from a prober that has no epoch.
	TCPNotRegistered TCPResult = "NotRegistered"
	// TCPAccepted is a completed handshake with no HTTP response.
	TCPAccepted TCPResult = "Accepted"
	// TCPRefused means that nothing listens on the port.
	TCPRefused TCPResult = "Refused"
	// TCPNoReply is a timeout, or an unreachable host or network.
	TCPNoReply TCPResult = "NoReply"
	// TCPFiltered means that a firewall stops the connection, so its failure says nothing about the target's node.
	TCPFiltered TCPResult = "Filtered"
)

// IsResponse reports whether the target's prober process handled the request.
func (r TCPResult) IsResponse() bool { return r == TCPResponded || r == TCPNotRegistered }

// ShowsDelivery reports whether the pod network delivered the connection to the target's node.
func (r TCPResult) ShowsDelivery() bool { return r.IsResponse() || r == TCPAccepted || r == TCPRefused }

package membership

import (
	"math"
	"net/netip"
	"slices"
	"strings"
	"unicode"
)

// BackendState is a peer's fitness for GPU work. A word that is not listed here
// comes from a newer peer: it is kept, and is not Ready.
type BackendState string

// The backend states.
const (
	BackendUnknown  BackendState = "Unknown"
	BackendNone     BackendState = "None"
	BackendReady    BackendState = "Ready"
	BackendDegraded BackendState = "Degraded"
	BackendOffline  BackendState = "Offline"
)

// Backend is what a peer says of its GPUs and model servers.
type Backend struct {
	State      BackendState `cbor:"1,keyasint,omitempty"`
	Message    string       `cbor:"2,keyasint,omitempty"`
	GPUs       []GPU        `cbor:"3,keyasint,omitempty"`
	Models     []string     `cbor:"4,keyasint,omitempty"`
	MoreModels int32        `cbor:"5,keyasint,omitempty"`
	// Address is where its model servers listen, unless that is loopback.
	Address netip.Addr `cbor:"6,keyasint,omitzero"`
}

// GPU is a number of like cards.
type GPU struct {
	Name      string `cbor:"1,keyasint"`
	Count     int32  `cbor:"2,keyasint"`
	MemoryMiB int32  `cbor:"3,keyasint,omitempty"`
}

// MaxBackendSize bounds an encoded Backend, which travels in every answer.
const MaxBackendSize = 512

// Equal reports whether the two say the same.
func (b Backend) Equal(c Backend) bool {
	return b.State == c.State && b.Message == c.Message && b.MoreModels == c.MoreModels && b.Address == c.Address &&
		slices.Equal(b.GPUs, c.GPUs) && slices.Equal(b.Models, c.Models)
}

// Bounded returns a copy that fits MaxBackendSize and holds only printable text and counts from zero.
func (b Backend) Bounded() Backend {
	const framing, perGPU, perModel, mostGPUs = 42, 16, 2, 4
	out := Backend{
		State:      BackendState(printable(string(b.State), 32)),
		Message:    printable(b.Message, 160),
		MoreModels: max(b.MoreModels, 0),
	}
	if b.Address.IsGlobalUnicast() { // a router must not be sent to its own machine, or to a link-local service
		out.Address = b.Address.Unmap().WithZone("")
	}
	room := MaxBackendSize - framing - len(out.State) - len(out.Message)
	for _, gpu := range b.GPUs[:min(len(b.GPUs), mostGPUs)] {
		gpu = GPU{Name: printable(gpu.Name, 56), Count: max(gpu.Count, 0), MemoryMiB: max(gpu.MemoryMiB, 0)}
		out.GPUs = append(out.GPUs, gpu)
		room -= perGPU + len(gpu.Name)
	}
	for _, model := range b.Models {
		model = printable(model, 128)
		if room -= perModel + len(model); room >= 0 {
			out.Models = append(out.Models, model)
		} else if out.MoreModels < math.MaxInt32 {
			out.MoreModels++
		}
	}
	return out
}

// printable keeps a peer's text from acting on a terminal.
func printable(s string, limit int) string {
	s = strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return '?'
	}, s)
	return strings.ToValidUTF8(s[:min(len(s), limit)], "")
}

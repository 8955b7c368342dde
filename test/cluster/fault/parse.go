package fault

import (
	"fmt"
	"strconv"
	"strings"
)

// Usage lists the forms that Parse reads.
const Usage = `power HOST... | stall HOST | overlay HOST | deaf HOST | mute HOST | api HOST... | outage |
loss PERCENT [HOST] | large [HOST] | split HOST,... HOST,... | links |
poweroff NODE... | kubelet NODE | probes NODE | connections NODE | nat NODE |
freeze NODE CONTAINER | throttle NODE CONTAINER`

// Parse reads a fault from command-line words.
func Parse(words []string) (Fault, error) {
	if len(words) == 0 {
		return Fault{}, fmt.Errorf("no fault named; want %s", Usage)
	}
	switch kind, args, n := words[0], words[1:], len(words)-1; {
	case kind == "power" && n >= 1:
		return PowerLoss(args[0], args[1:]...), nil
	case kind == "stall" && n == 1:
		return Stall(args[0]), nil
	case kind == "overlay" && n == 1:
		return OverlayCut(args[0]), nil
	case kind == "deaf" && n == 1:
		return Deaf(args[0]), nil
	case kind == "mute" && n == 1:
		return Mute(args[0]), nil
	case kind == "api" && n >= 1:
		return APICut(args[0], args[1:]...), nil
	case kind == "outage" && n == 0:
		return APIOutage(), nil
	case kind == "loss" && (n == 1 || n == 2):
		return parseLoss(args)
	case kind == "large" && n == 0:
		return LargePacketLossEverywhere(), nil
	case kind == "large" && n == 1:
		return LargePacketLoss(args[0]), nil
	case kind == "split" && n == 2:
		return Split(strings.Split(args[0], ","), strings.Split(args[1], ",")), nil
	case kind == "links" && n == 0:
		return AllLinksCut(), nil
	case kind == string(KindPowerOff) && n >= 1:
		return PowerOff(args[0], args[1:]...), nil
	case kind == string(KindKubeletStopped) && n == 1:
		return StopKubelet(args[0]), nil
	case kind == string(KindProbesDropped) && n == 1:
		return DropProbes(args[0]), nil
	case kind == string(KindNewConnectionsDropped) && n == 1:
		return DropNewConnections(args[0]), nil
	case kind == string(KindServiceRulesFlushed) && n == 1:
		return FlushServiceRules(args[0]), nil
	case kind == string(KindContainerFrozen) && n == 2:
		return FreezeContainer(args[0], args[1]), nil
	case kind == string(KindContainerThrottled) && n == 2:
		return ThrottleContainer(args[0], args[1]), nil
	}
	return Fault{}, fmt.Errorf("%q is not a fault; want %s", strings.Join(words, " "), Usage)
}

func parseLoss(args []string) (Fault, error) {
	percent, err := strconv.Atoi(args[0])
	if err != nil {
		return Fault{}, fmt.Errorf("loss percentage: %w", err)
	}
	if len(args) == 1 {
		return LossEverywhere(percent), nil
	}
	return Loss(args[1], percent), nil
}

package host

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/prometheus/procfs"
)

// checkVolume refuses embedded queues or an embedded store that would end with their container.
func (c Config) checkVolume() error {
	var embedded, settings []string
	if c.BrokerURL == "" {
		embedded, settings = append(embedded, "queues"), append(settings, "WEIR_BROKER")
	}
	if c.StoreURL == "" {
		embedded, settings = append(embedded, "store"), append(settings, "WEIR_STORE")
	}
	if !c.InContainer || len(embedded) == 0 {
		return nil
	}
	mount, err := mountOf(c.DataDir)
	if err != nil {
		return fmt.Errorf("cannot tell whether %s is a volume: %w", c.DataDir, err)
	}
	if mount.MountPoint != "/" && mount.FSType != "tmpfs" && mount.FSType != "ramfs" {
		return nil
	}
	return fmt.Errorf("%s is not a volume on a disk, so the embedded %s would be lost with this container. Mount a volume there, or set %s",
		c.DataDir, strings.Join(embedded, " and "), strings.Join(settings, " and "))
}

// asInMountInfo spells a path as Linux lists it.
var asInMountInfo = strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`, `\`, `\134`)

// mountOf finds the file system that holds dir, or would once it is made.
func mountOf(dir string) (*procfs.MountInfo, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	resolved, err := filepath.EvalSymlinks(dir)
	if errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir) {
		return mountOf(filepath.Dir(dir))
	} else if err != nil {
		return nil, err
	}
	mounts, err := procfs.GetMounts()
	found := &procfs.MountInfo{MountPoint: "/"}
	for _, mount := range mounts {
		holds := strings.HasPrefix(asInMountInfo.Replace(resolved)+"/", mount.MountPoint+"/")
		if holds && len(mount.MountPoint) >= len(found.MountPoint) { // a later one covers an earlier
			found = mount
		}
	}
	return found, err
}

<domain type='kvm'><os><type arch='x86_64'>hvm</type></os>
<metadata><other xmlns='urn:other'/></metadata>
<cpu mode='custom'><model>qemu64</model><feature policy='require' name='invtsc'/></cpu>
<devices><disk type='file'><driver type='qcow2'/><source file='/d/a&amp;b.qcow2'/>
<backingStore><source file='/d/base'/></backingStore><target dev='vda'/></disk>
<disk type='block'><driver type='raw'/><source dev='/dev/x'/><target dev='vdb'/></disk>
<interface type='bridge'/></devices></domain>

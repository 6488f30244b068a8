<capabilities><host><cpu><arch>x86_64</arch><model>Skylake</model><feature name='vmx'/></cpu></host>
<guest><arch name='x86_64'><domain type='kvm'/></arch></guest></capabilities>

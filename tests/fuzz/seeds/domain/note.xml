<move key='key' persistent='1' autostart='0'><copy from='/a' to='/b'/><copy to='/c'/></move>

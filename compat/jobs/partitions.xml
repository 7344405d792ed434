<?xml version="1.0" encoding="UTF-8"?>
<!-- A partition for each file, and one for each range of keys. -->
<beans xmlns="http://www.springframework.org/schema/beans"
    xmlns:batch="http://www.springframework.org/schema/batch"
    xmlns:p="http://www.springframework.org/schema/p"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="
      http://www.springframework.org/schema/beans https://www.springframework.org/schema/beans/spring-beans.xsd
      http://www.springframework.org/schema/batch https://www.springframework.org/schema/batch/spring-batch.xsd">

  <import resource="classpath:common/repository.xml"/>
  <import resource="common/orders.xml"/>

  <batch:job id="loadRegions">
    <batch:step id="regions">
      <batch:partition step="region" partitioner="regionFiles">
        <batch:handler grid-size="3" task-executor="pool"/>
      </batch:partition>
    </batch:step>
  </batch:job>

  <batch:step id="region">
    <batch:tasklet>
      <batch:chunk reader="regionFile" writer="insertOrders" commit-interval="2"/>
    </batch:tasklet>
  </batch:step>

  <bean id="regionFiles" class="org.springframework.batch.core.partition.support.MultiResourcePartitioner"
      p:resources="file:in/region-*.csv"/>
  <bean id="regionFile" parent="orderFile" scope="step" p:resource="#{stepExecutionContext['fileName']}"/>
  <bean id="pool" class="org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor"
      p:corePoolSize="2" p:maxPoolSize="2"/>

  <batch:job id="exportRanges">
    <batch:step id="ranges" next="ticks">
      <batch:partition partitioner="idRanges">
        <batch:step>
          <batch:tasklet>
            <batch:chunk reader="range" writer="rangeFile" commit-interval="3"/>
          </batch:tasklet>
        </batch:step>
        <batch:handler grid-size="3" task-executor="pool"/>
      </batch:partition>
    </batch:step>
    <batch:step id="ticks">
      <batch:partition step="tick" partitioner="copies">
        <batch:handler grid-size="2" task-executor="inTurn"/>
      </batch:partition>
    </batch:step>
  </batch:job>

  <batch:step id="tick">
    <batch:tasklet>
      <bean class="shop.Note" p:text="tick"/>
    </batch:tasklet>
  </batch:step>

  <bean id="idRanges" class="shop.IdRanges" p:last="20" p:width="8"/>
  <bean id="copies" class="org.springframework.batch.core.partition.support.SimplePartitioner"/>
  <bean id="inTurn" class="org.springframework.core.task.SyncTaskExecutor"/>

  <bean id="range" class="org.springframework.batch.item.database.JdbcPagingItemReader" scope="step"
      p:dataSource-ref="dataSource" p:rowMapper-ref="orderRows" p:pageSize="3">
    <property name="queryProvider">
      <bean class="org.springframework.batch.item.database.support.SqlPagingQueryProviderFactoryBean"
          p:dataSource-ref="dataSource" p:selectClause="SELECT id, customer, quantity, price"
          p:fromClause="FROM archive" p:whereClause="WHERE id BETWEEN :low AND :high" p:sortKey="id"/>
    </property>
    <property name="parameterValues">
      <map>
        <entry key="low" value="#{stepExecutionContext[low]}"/>
        <entry key="high" value="#{stepExecutionContext[high]}"/>
      </map>
    </property>
  </bean>

  <bean id="rangeFile" class="org.springframework.batch.item.file.FlatFileItemWriter" scope="step"
      p:resource="file:out/from-#{stepExecutionContext[low]}.csv" p:lineAggregator-ref="orderAsLine"/>
</beans>
